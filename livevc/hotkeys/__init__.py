"""Keys that work while another program has the focus. They still reach that program."""
