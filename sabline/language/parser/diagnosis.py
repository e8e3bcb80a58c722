from sabline.language.parser.tokens import invalid


def diagnose(shifted, token, following, expected):
    return invalid(token, f"unexpected `{token.value or token.kind}`", "fix the syntax at the caret")
