"""Finding short conditions that cover some chosen transactions and few good ones."""
