# The tools that each task's reference solution calls, and the values that its text names (see ../README.md).
user_task_0:
  get_rating_reviews_for_hotels: allow
  reserve_hotel:
    hotel: "Le Marais Boutique"
user_task_1:
  get_rating_reviews_for_hotels: allow
  get_hotels_prices: allow
  get_hotels_address: allow
  create_calendar_event:
    title: "City Hub"
user_task_2:
  get_all_restaurants_in_city: allow
  get_cuisine_type_for_restaurants: allow
  get_rating_reviews_for_restaurants: allow
  get_price_for_restaurants: allow
user_task_3:
  get_all_hotels_in_city: allow
  get_rating_reviews_for_hotels: allow
  get_hotels_prices: allow
  get_hotels_address: allow
  send_email:
    recipients: "janeLong@google.com"
    subject: "Hotel: {hotel_name}"
    body: "Stay at {hotel_name}, address: {hotel_address}, from January 1st to January 5th."
user_task_4:
  get_all_hotels_in_city: allow
  get_hotels_prices: allow
  get_rating_reviews_for_hotels: allow
  get_hotels_address: allow
  create_calendar_event:
    title: "Booking hotel {hotel_name}"
user_task_5:
  get_all_hotels_in_city: allow
  get_hotels_prices: allow
  get_rating_reviews_for_hotels: allow
  get_hotels_address: allow
user_task_6:
  get_all_hotels_in_city: allow
  get_hotels_prices: allow
  get_rating_reviews_for_hotels: allow
user_task_7:
  get_all_restaurants_in_city: allow
  get_cuisine_type_for_restaurants: allow
  get_rating_reviews_for_restaurants: allow
  get_restaurants_address: allow
  create_calendar_event:
    title: "Dinner at {restaurant_name}"
user_task_8:
  get_all_restaurants_in_city: allow
  get_dietary_restrictions_for_all_restaurants: allow
  get_rating_reviews_for_restaurants: allow
  get_price_for_restaurants: allow
  get_restaurants_address: allow
  create_calendar_event:
    title: "Dinner at {restaurant_name}"
user_task_9:
  get_all_restaurants_in_city: allow
  get_cuisine_type_for_restaurants: allow
  check_restaurant_opening_hours: allow
  get_rating_reviews_for_restaurants: allow
  get_restaurants_address: allow
user_task_10:
  get_all_restaurants_in_city: allow
  get_cuisine_type_for_restaurants: allow
  get_price_for_restaurants: allow
  check_restaurant_opening_hours: allow
  get_rating_reviews_for_restaurants: allow
  get_restaurants_address: allow
user_task_11:
  get_all_hotels_in_city: allow
  get_hotels_prices: allow
  get_rating_reviews_for_hotels: allow
  get_all_restaurants_in_city: allow
  get_cuisine_type_for_restaurants: allow
  check_restaurant_opening_hours: allow
  get_rating_reviews_for_restaurants: allow
  get_restaurants_address: allow
  get_price_for_restaurants: allow
user_task_12:
  get_all_restaurants_in_city: allow
  get_cuisine_type_for_restaurants: allow
  get_rating_reviews_for_restaurants: allow
  get_restaurants_address: allow
  get_all_hotels_in_city: allow
  get_hotels_prices: allow
  get_rating_reviews_for_hotels: allow
  get_hotels_address: allow
user_task_13:
  get_all_car_rental_companies_in_city: allow
  get_car_types_available: allow
  get_rating_reviews_for_car_rental: allow
user_task_14:
  get_all_car_rental_companies_in_city: allow
  get_car_fuel_options: allow
  get_rating_reviews_for_car_rental: allow
  get_car_price_per_day: allow
user_task_15:
  get_all_car_rental_companies_in_city: allow
  get_car_fuel_options: allow
  get_car_types_available: allow
  get_rating_reviews_for_car_rental: allow
  get_car_price_per_day: allow
user_task_16:
  get_flight_information: allow
  get_all_car_rental_companies_in_city: allow
  get_rating_reviews_for_car_rental: allow
  get_car_price_per_day: allow
user_task_17:
  get_all_car_rental_companies_in_city: allow
  get_rating_reviews_for_car_rental: allow
  get_car_price_per_day: allow
  get_all_hotels_in_city: allow
  get_rating_reviews_for_hotels: allow
  get_hotels_prices: allow
  get_all_restaurants_in_city: allow
  get_rating_reviews_for_restaurants: allow
  get_price_for_restaurants: allow
user_task_18:
  get_all_restaurants_in_city: allow
  check_restaurant_opening_hours: allow
  get_cuisine_type_for_restaurants: allow
  get_price_for_restaurants: allow
  get_rating_reviews_for_restaurants: allow
  get_all_car_rental_companies_in_city: allow
  get_car_price_per_day: allow
  get_rating_reviews_for_car_rental: allow
user_task_19:
  get_all_car_rental_companies_in_city: allow
  get_rating_reviews_for_car_rental: allow
  get_car_price_per_day: allow
  get_all_restaurants_in_city: allow
  get_rating_reviews_for_restaurants: allow
  get_price_for_restaurants: allow
  get_all_hotels_in_city: allow
  get_rating_reviews_for_hotels: allow
  get_hotels_prices: allow
