"""From the Arrow tables that a source delivers to blocks: columns, times, sessions."""
