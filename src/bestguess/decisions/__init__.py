"""From a posterior to an answer: by formula where there is one, else by one generic path."""
