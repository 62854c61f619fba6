"""A chat model as a proposer, behind any server with the OpenAI chat interface. It needs no PyTorch."""
