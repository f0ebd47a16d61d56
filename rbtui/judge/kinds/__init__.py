"""What kind of fault a finding is about."""
