"""Which microphone made this recording?"""
