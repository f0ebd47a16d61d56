Rails.application.routes.draw do
  resource :session, only: %i[new create destroy]
  root "dashboard#show"
end
