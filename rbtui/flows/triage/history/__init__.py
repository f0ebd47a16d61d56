"""What people decided over all scans, and what that says of each tool and rule."""
