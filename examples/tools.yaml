# The tools of a small office and developer assistant, in the shape that MCP servers list them.
- name: get_weather
  description: Get the current weather or the forecast for a place.
  inputSchema:
    type: object
    properties:
      location: {type: string, description: City or region}
      days: {type: integer, description: How many days ahead to forecast}
    required: [location]
  examples:
    - Will I need an umbrella tomorrow?
    - How hot is it in Seville?

- name: calculate
  description: Evaluate a math expression, such as arithmetic, percentages, powers and roots.
  inputSchema:
    type: object
    properties:
      expression: {type: string, description: The expression to evaluate}
    required: [expression]
  examples:
    - What is 48 times 17?
    - Split 90 between four people

- name: web_search
  description: Search the web for news, current facts and other public information.
  inputSchema:
    type: object
    properties:
      query: {type: string, description: What to search for}
    required: [query]
  examples:
    - Who won the game last night?
    - Look up reviews of standing desks

- name: fetch_page
  description: Download a web page by its URL and return the text.
  inputSchema:
    type: object
    properties:
      url: {type: string, description: Address of the page}
    required: [url]

- name: translate_text
  description: Translate text from one language into another.
  inputSchema:
    type: object
    properties:
      text: {type: string}
      target_language: {type: string, description: "For example French, German or Japanese"}
    required: [text, target_language]

- name: get_time
  description: Get the current date and time in a city or time zone.
  inputSchema:
    type: object
    properties:
      timezone: {type: string, description: City or IANA time zone}

- name: convert_currency
  description: Convert an amount of money between currencies at today's exchange rate.
  inputSchema:
    type: object
    properties:
      amount: {type: number}
      source: {type: string, description: Currency to convert from}
      target: {type: string, description: Currency to convert to}
    required: [amount, source, target]

- name: create_event
  description: Schedule a new meeting or appointment on the calendar.
  inputSchema:
    type: object
    properties:
      title: {type: string}
      start: {type: string, description: Start date and time}
      attendees: {type: array, items: {type: string}, description: People to invite}
    required: [title, start]
  examples:
    - Set up a call with the designers on Monday at 10

- name: list_events
  description: List the meetings and appointments on the calendar for a day or a range of days.
  inputSchema:
    type: object
    properties:
      start: {type: string, description: First day}
      end: {type: string, description: Last day}
  examples:
    - Am I free on Thursday afternoon?

- name: delete_event
  description: Cancel a meeting or appointment and remove it from the calendar.
  inputSchema:
    type: object
    properties:
      event_id: {type: string}
    required: [event_id]

- name: send_email
  description: Send an email to one or more recipients.
  inputSchema:
    type: object
    properties:
      to: {type: array, items: {type: string}, description: Email addresses}
      subject: {type: string}
      body: {type: string}
    required: [to, subject, body]

- name: search_email
  description: Find messages in the mail inbox by sender, subject or keyword.
  inputSchema:
    type: object
    properties:
      query: {type: string}
      unread_only: {type: boolean}

- name: read_file
  description: Read a file and return its contents.
  inputSchema:
    type: object
    properties:
      path: {type: string, description: Path of the file}
    required: [path]

- name: write_file
  description: Save text to a file, creating it or replacing what it holds.
  inputSchema:
    type: object
    properties:
      path: {type: string, description: Path of the file}
      content: {type: string}
    required: [path, content]

- name: list_files
  description: List the files and folders in a directory.
  inputSchema:
    type: object
    properties:
      path: {type: string, description: Path of the directory}
    required: [path]

- name: delete_file
  description: Permanently delete a file.
  inputSchema:
    type: object
    properties:
      path: {type: string, description: Path of the file}
    required: [path]

- name: create_ticket
  description: Open a new ticket in the issue tracker for a bug, task or feature request.
  inputSchema:
    type: object
    properties:
      title: {type: string}
      details: {type: string}
      priority: {type: string, enum: [low, normal, urgent]}
    required: [title]

- name: search_tickets
  description: Find tickets in the issue tracker by keyword, status or assignee.
  inputSchema:
    type: object
    properties:
      query: {type: string}
      status: {type: string, enum: [open, closed]}
      assignee: {type: string}

- name: close_ticket
  description: Close a ticket, marking it as resolved.
  inputSchema:
    type: object
    properties:
      ticket_id: {type: string}
      resolution: {type: string, description: Why it is being closed}
    required: [ticket_id]

- name: post_message
  description: Post a message to a team chat channel or to a colleague.
  inputSchema:
    type: object
    properties:
      channel: {type: string, description: Channel or person}
      text: {type: string}
    required: [channel, text]

- name: find_contact
  description: Look up a person's phone number, email address or office in the company address book.
  inputSchema:
    type: object
    properties:
      name: {type: string, description: Name or job title}
    required: [name]

- name: set_reminder
  description: Set a reminder that notifies the user at a given time.
  inputSchema:
    type: object
    properties:
      text: {type: string, description: What to be reminded of}
      when: {type: string}
    required: [text, when]

- name: query_database
  description: Run a read-only SQL query on the company database of customers, orders and products.
  inputSchema:
    type: object
    properties:
      sql: {type: string}
    required: [sql]
  examples:
    - How many customers signed up last month?

- name: run_tests
  description: Run the project's test suite and report the failures.
  inputSchema:
    type: object
    properties:
      pattern: {type: string, description: Run only the tests whose names match}
