"""Scores a reviewer against labelled cases, labelled corpora and real history."""
