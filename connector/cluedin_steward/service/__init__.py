"""The look-up service: an index behind HTTP, for forms, OpenRefine and CluedIn's enricher."""
