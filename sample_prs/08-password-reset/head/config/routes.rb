Rails.application.routes.draw do
  resource :session, only: %i[new create destroy]
  resource :password_reset, only: %i[new create edit update]
  root "dashboard#show"
end
