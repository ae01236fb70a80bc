"""The Command Center: pages over the operations that the editor's commands use too."""
