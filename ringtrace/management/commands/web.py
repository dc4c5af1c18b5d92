from ringtrace.management.commands import serve


class Command(serve.Command):
    help = "Run the web server alone. Jobs need a `worker`, and the installation needs one `beat`."
    parts = ("web",)
