def sign_says(run, text):
    return (run.folder / "sign.txt").read_text() == text
