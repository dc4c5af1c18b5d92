"""Cases: investigations of one or more alerts, with their notes and attachments."""
