"""What several commands use: options, printing, finding a batch, and following one."""
