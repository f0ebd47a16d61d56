"""Instruct models as judges: their runtimes, prompts and calibration."""
