"""What translation teams and field linguists keep: scripture, dictionaries and interlinear texts."""
