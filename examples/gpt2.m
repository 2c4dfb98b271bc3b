function [tokens, logits] = gpt2(model, prompt, count)
% Continues a prompt by count tokens, each the likeliest, and gives the logits for the last. Tokens count from 0.
% The matrices of all layers are stacked, and may be plain or quantized.
[width, layers] = size(model.norm1.gain);
heads = width / 64;
total = numel(prompt) + count;
tokens = [prompt(:); zeros(count, 1)];
keys = zeros(64, heads, total, layers, 'single');
values = keys;
logits = zeros(size(model.words, 1), 1, 'single');
token = 0;
for t = 1:total - 1
    if t <= numel(prompt)
        token = prompt(t);
    end
    x = model.words(token + 1, :)' + model.places(t, :)';
    for l = 1:layers
        qkv = reshape(linear(model.attend, l, normalize(model.norm1, l, x)), 64, heads, 3);
        keys(:, :, t, l) = qkv(:, :, 2);
        values(:, :, t, l) = qkv(:, :, 3);
        scores = sum(qkv(:, :, 1) .* keys(:, :, 1:t, l), 1) / 8;
        weights = exp(scores - max(scores, [], 3));
        mixed = sum(weights .* values(:, :, 1:t, l), 3) ./ sum(weights, 3);
        x = x + linear(model.project, l, mixed(:));
        x = x + linear(model.down, l, gelu(linear(model.up, l, normalize(model.norm2, l, x))));
    end
    if t >= numel(prompt)
        logits = model.words * normalize(model.norm, 1, x);
        [~, likeliest] = max(logits);
        token = likeliest - 1;
        tokens(t + 1) = token;
    end
end
end

function y = linear(layer, l, x)
n = size(layer.bias, 1);
y = layer.weight((l - 1) * n + (1:n), :) * x + layer.bias(:, l);
end

function y = normalize(layer, l, x)
x = x - mean(x, 1);
y = x ./ sqrt(mean(x .^ 2, 1) + 1e-5) .* layer.gain(:, l) + layer.bias(:, l);
end

function y = gelu(x)
y = 0.5 * x .* (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x .^ 3)));
end
