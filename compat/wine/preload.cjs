// Under Wine 8, a socket stops working once TCP keep-alive is turned on, and kafkajs turns it on.
require('node:net').Socket.prototype.setKeepAlive = function () {
  return this;
};
