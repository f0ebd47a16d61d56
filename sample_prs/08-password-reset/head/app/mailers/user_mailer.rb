class UserMailer < ApplicationMailer
  def welcome(user)
    mail to: user.email, subject: "Welcome"
  end

  def password_reset(user)
    link = edit_password_reset_url(token: user.reset_token)
    mail to: user.email, subject: "Reset your password", body: "Within an hour, open #{link}"
  end
end
