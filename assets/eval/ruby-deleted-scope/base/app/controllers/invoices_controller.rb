class InvoicesController < ApplicationController
  before_action :authenticate_user!

  def index
    @invoices = current_user.account.invoices.order(issued_on: :desc).limit(100)
  end

  def show
    @invoice = current_user.account.invoices.find(params[:id])
    @lines = @invoice.lines.order(:position)
  end

  def download
    invoice = current_user.account.invoices.find(params[:id])
    send_data invoice.to_pdf, filename: "#{invoice.number}.pdf"
  end
end
