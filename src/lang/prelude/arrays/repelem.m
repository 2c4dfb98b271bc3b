function y = repelem(x, varargin)
% Repeats each element: of a vector, or along each dimension. A count is one number, or one for each element.
if nargin == 2
    if ~isvector(x)
        error('repelem needs a vector, or a count for each dimension');
    end
    y = x(:);
    y = y(sources(numel(x), varargin{1}), 1);
    is_row = size(x, 1) == 1;
    y = reshape(y, __select(is_row, 1, numel(y)), __select(is_row, numel(y), 1));
else
    y = x;
    for dim = 1:numel(varargin)
        y = __slice(y, dim, sources(size(y, dim), varargin{dim}));
    end
end
end

function y = sources(n, counts)
counts = double(counts(:));
if any(counts < 0 | counts ~= floor(counts), 1) || (numel(counts) ~= 1 && numel(counts) ~= n)
    error('repelem needs one whole number that is not negative, or one for each element');
end
if __known(numel(counts) == 1)
    y = floor((0:n * counts - 1).' ./ counts) + 1;
else
    counts = counts + zeros(n, 1);
    % The source moves on by one wherever the copies of an element end.
    ends = cumsum(counts, 1);
    total = sum(counts, 1);
    moves = __totals(ends + 1, ones(n, 1), total + 1);
    y = cumsum(__element_at(moves, (1:total).'), 1) + 1;
end
end
