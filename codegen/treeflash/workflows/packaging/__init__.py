"""Generated code as a library or a component for other people's builds."""
