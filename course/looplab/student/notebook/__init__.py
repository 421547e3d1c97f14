"""The labs: what their cells call and display, and the command that opens one."""
