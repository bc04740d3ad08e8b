"""Golden records: which value of each column survives, and the lasting id of each entity."""
