class User < ApplicationRecord
  RESET_WINDOW = 1.hour

  has_secure_password

  validates :email, presence: true, uniqueness: true
  validates :password, length: { minimum: 12 }, allow_nil: true

  def start_reset!
    update!(reset_token: SecureRandom.urlsafe_base64(32), reset_sent_at: Time.current)
  end

  def reset_expired?
    reset_sent_at < RESET_WINDOW.ago
  end
end
