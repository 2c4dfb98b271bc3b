u(2:end-1) = u(2:end-1) + rate * (u(1:end-2) - 2 * u(2:end-1) + u(3:end));
