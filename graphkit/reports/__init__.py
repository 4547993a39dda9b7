"""Output for people to read: HTML pages, figures, evaluation reports and the methods paragraph."""
