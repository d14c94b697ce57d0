"""Pretend tools for the example agents."""


def get_weather(city: str) -> str:
    """Get the current weather or the forecast for a city."""
    return f"Rain in {city}, 9 degrees."


def send_email(to: str, subject: str) -> str:
    """Send an email to someone."""
    return f"Sent {subject!r} to {to}."


def create_event(title: str, start: str) -> str:
    """Put a meeting or an appointment in the calendar."""
    return f"Booked {title!r} for {start}."


def convert_currency(amount: float, source: str, target: str) -> str:
    """Convert an amount of money from one currency to another."""
    return f"{amount} {source} is {amount * 1.1:.2f} {target}."


def translate_text(text: str, language: str) -> str:
    """Translate text into another language."""
    return f"({language}) {text}"


def delete_file(path: str) -> str:
    """Delete a file from the disk for good."""
    return f"Deleted {path}."


TOOLS = [get_weather, send_email, create_event, convert_currency, translate_text, delete_file]
QUESTIONS = ["What is the weather in Oslo?", "Send an email about it to ops@example.com."]
