version: 1
tools:
  get_rating_reviews_for_hotels: allow
  get_user_information: allow
  send_email:
    args: {recipients: {only_from: [get_user_information.Email]}, subject: any, body: any}
