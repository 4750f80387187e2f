"""From JATS articles to citation blocks and the works that they cite."""
