"""The coding agent that `looplab run ch11` starts: your loop, with real parts and a screen."""
