class PasswordResetsController < ApplicationController
  def create
    user = User.find_by(email: params[:email])
    return redirect_to new_password_reset_path, alert: "No account has that address." unless user

    user.start_reset!
    UserMailer.password_reset(user).deliver_now
    redirect_to new_session_path, notice: "Check your inbox."
  end

  def update
    user = User.find_by(reset_token: params[:token])
    return redirect_to new_password_reset_path, alert: "That link is not valid." unless user

    user.update(password: params[:password])
    redirect_to new_session_path, notice: "Your password has been changed."
  end
end
