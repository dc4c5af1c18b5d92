"""Help with writing rules: backtests, suggestions and templates. `scoring.rules` stores and runs them."""
