"""The Learn page, which shows the screens of `explorer.lessons`, and the live sandbox."""
