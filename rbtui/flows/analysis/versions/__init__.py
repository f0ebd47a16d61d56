"""An agent's configurations over time, and publishing one."""
