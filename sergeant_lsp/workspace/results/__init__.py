"""Reading the result files of test runners and other tools."""
