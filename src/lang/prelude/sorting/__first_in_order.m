function [y, position] = __first_in_order(direction, x, count, varargin)
% mink and maxk.
if __whole_scalar(count, 'the number of elements') < 0
    error('the number of elements must not be negative');
end
[y, position] = __with_dim(@along, __dimension(x, varargin{:}), x, double(count(1)), direction);
end

function [y, position] = along(dim, x, count, direction)
kept = 1:min(count, size(x, dim));
if ~__is_small(x) && ~__is_complex(x) && isfloat(x) && __known(count >= 1 && count <= 8)
    [y, position] = one_by_one(dim, x, count, direction);
    y = __slice(y, dim, kept);
    position = __slice(position, dim, kept);
elseif ~__is_small(x) && ~__is_complex(x) && __known(numel(x) == size(x, dim))
    % Only those that are not beyond the last one need sorting.
    candidates = reshape(find(~is_beyond(x(:), count, direction)), [], 1);
    [y, order] = sort(__element_at(x(:), candidates), 1, direction, 'MissingPlacement', 'last');
    y = __laid_along(dim, __element_at(y, kept));
    position = __laid_along(dim, __element_at(candidates, __element_at(order, kept)));
else
    [y, position] = sort(x, dim, direction, 'MissingPlacement', 'last');
    y = __slice(y, dim, kept);
    position = __slice(position, dim, kept);
end
end

function [y, position] = one_by_one(dim, x, count, direction)
% A pass for each costs less than a sort.
[y, position] = deal(cell(1, count));
for k = 1:count
    k = __constant(k, 'a counter');
    rest = __select(is_free(dim, size(x, dim), position(1:k - 1)), x, NaN(class(x)));
    if __same_text(direction, 'ascend')
        [y{k}, best] = min(rest, [], dim);
    else
        [y{k}, best] = max(rest, [], dim);
    end
    [~, first_free] = max(is_free(dim, k, position(1:k - 1)), [], dim);
    position{k} = __select(isnan(y{k}), first_free, best);
end
y = cat(dim, y{:});
position = cat(dim, position{:});
end

function y = is_free(dim, length, taken)
places = __laid_along(dim, 1:length);
y = true(size(places));
for k = 1:numel(taken)
    y = y & places ~= taken{k};
end
end

function y = is_beyond(x, count, direction)
if __same_text(direction, 'ascend')
    y = x > __ranked(x, count);
else
    y = x < __ranked(x, sum(~isnan(x), 1) + 1 - count);
end
end
