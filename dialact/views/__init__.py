"""What people see: terminal tables and the HTML report."""
