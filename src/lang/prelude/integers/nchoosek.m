function y = nchoosek(n, k)
% How many ways there are to choose k of n things; or, from a vector, a row for each way.
type = class(zeros(class(n)) + zeros(class(k)));
k = __whole_scalar(k, 'the number to choose');
if k < 0 || ~isvector(n)
    error('nchoosek needs a number or a vector, and a count that is not negative');
elseif ~isscalar(n)
    y = __element_at(n(:), choices(numel(n), k));
elseif __whole_scalar(n, 'the number of things') < k
    error('nchoosek cannot choose %d of %d things', k, n(1));
elseif __known(isscalar(n))
    y = count_in(type, double(n), k);
else
    y = count_in(class(n), double(real(n(1))), k);
end
end

function y = count_in(type, n, k)
if ~any(strcmp(type, {'int64', 'uint64'}))
    y = cast(count(n, k), type);
    return
end
y = ones(type);
for step = 1:min(k, n - k)
    common = double(gcd(y, cast(step, type)));
    y = __select(y == intmax(type), y, (y / common) * cast((n - step + 1) / (step / common), type));
end
end

function y = count(n, k)
% Dividing first keeps each step exact for as long as the result is.
y = 1;
for step = 1:min(k, n - k)
    if y * (n - step + 1) < flintmax
        y = y * (n - step + 1) / step;
    else
        common = gcd(min(y, flintmax), step);
        y = (y / common) * ((n - step + 1) / (step / common));
    end
end
end

function y = choices(n, k)
y = zeros(__select(k > n, 0, count(n, k)), k);
chosen = 1:k;
for row = 1:size(y, 1)
    last = 0;
    for place = 1:k
        y(row, place) = chosen(place);
        last = __select(chosen(place) < n - k + place, place, last);
    end
    for place = k:-1:max(last, 1)
        chosen(1, place) = chosen(max(last, 1)) + 1 + place - last;
    end
end
end
