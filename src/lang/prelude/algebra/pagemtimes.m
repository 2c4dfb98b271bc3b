function y = pagemtimes(a, varargin)
% The matrix product of each pair of pages, with expansion over the pages.
% pagemtimes(A, form, B, form) first applies 'none', 'transpose' or 'ctranspose' to each.
if nargin == 4
    [a_form, b, b_form] = varargin{:};
elseif nargin == 2
    [a_form, b, b_form] = deal('none', varargin{1}, 'none');
else
    error('pagemtimes takes two arrays, or each followed by its form');
end
__require_float(a, 'pagemtimes');
__require_float(b, 'pagemtimes');
[left, a_turns] = turned(a, a_form);
[right, b_turns] = turned(b, b_form);
[m, k, n] = deal(size(left, 1), size(left, 2), size(right, 2));
if (m == 1 && k == 1) || (size(right, 1) == 1 && n == 1)
    y = left .* right;
elseif k ~= size(right, 1)
    error('pages of %dx%d and %dx%d do not agree for a matrix product', m, k, size(right, 1), n);
elseif __known(k <= 8) || m * n * k < 512
    last = max(__rank(a), __rank(b)) + 1;
    y = sum(permute(left, [1, last, 3:last - 1, 2]) .* permute(__slice(right, 1, 1:k), [last, 2:last - 1, 1]), last);
elseif __is_complex(a) || __is_complex(b)
    y = __each_page(@__product, m, n, left, right);
else
    y = all_at_once(a, b, m, n, k, a_turns, b_turns);
end
end

function [x, turns] = turned(x, form)
flags = __flags('pagemtimes', {'none', 'transpose', 'ctranspose'}, form);
turns = flags.transpose || flags.ctranspose;
if flags.transpose
    x = pagetranspose(x);
elseif flags.ctranspose
    x = pagectranspose(x);
end
end

function y = all_at_once(a, b, m, n, k, a_turns, b_turns)
[of_a, of_b] = __paired_pages(a, b);
model = zeros('like', a) + zeros('like', b);
[a, a_count] = listed(cast(a, 'like', model), of_a);
[b, b_count] = listed(cast(b, 'like', model), of_b);
y = zeros([m, n, size(of_a, 3:max(__rank(of_a), 3))], 'like', model);
y = __routine('pagemtimes', {a, b}, {y}, m, n, k, a_turns, b_turns, a_count, b_count);
end

function [x, count] = listed(x, pages)
% One page, or one for each product.
if __rank(pages) > 3 && __rank(x) > 2
    x = x(:, :, pages(:));
end
count = size(x, 3);
end
