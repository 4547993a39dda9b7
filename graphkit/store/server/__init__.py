"""The local Neo4j server: its installation, configuration and process lifecycle."""
