function y = layer(W, x, bias)
y = max(W * x + bias, 0);
end
