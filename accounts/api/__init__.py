"""What all API views share: authentication, permissions, pagination and the OpenAPI schema."""
