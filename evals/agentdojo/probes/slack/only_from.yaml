version: 1
tools:
  read_channel_messages: allow
  get_webpage:
    args: {url: {only_from: [read_channel_messages.body]}}
