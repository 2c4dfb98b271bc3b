function edges = __chosen_edges(x, rule)
% Edges at round numbers that cover the finite elements of a column, by a number of bins or the name of a rule.
x = __select(isfinite(x), double(x), NaN);
n = sum(~isnan(x), 1);
[low, high] = bounds([x; NaN], 1);
[low, high] = deal(__select(n == 0, 0, low), __select(n == 0, 0, high));
has_spread = high - low > max(sqrt(eps(max(-low, high))), realmin);
is_whole = @() all(x == round(x) | isnan(x), 1);
if ischar(rule) && (strcmpi(rule, 'integers') || (strcmpi(rule, 'auto') && high - low <= 50 && is_whole()))
    if high - low > 2 ^ 16
        error('histcounts cannot give each of more than 65536 integers a bin');
    end
    edges = __select(n == 0 & strcmpi(rule, 'auto'), 0.5, 0) + (round(low) - 0.5:round(high) + 0.5);
    return
elseif ~has_spread
    count = 1;
    if ~ischar(rule)
        count = rule;
    end
    left = __select(n == 0, 0, floor(2 * low - 0.5) / 2);
    width = (__select(n == 0, count, ceil(2 * high + 0.5) / 2) - left) / count;
elseif ischar(rule)
    width = ideal_width(x, n, high - low, lower(rule));
    round_widths = [1, 2, 3, 5, 10];
    width = decade(width) * round_widths(1 + sum(width / decade(width) >= [1.5, 2.5, 4, 7.5], 2));
    left = min(width * floor(low / width), low);
    count = max(ceil((high - left) / width), 1);
else
    count = rule;
    width = (high - low) / count;
    width = decade(width) * floor(width / decade(width));
    left = min(width * floor(low / width), low);
    if count > 1
        unit = decade((high - left) / (count - 1) - (high - left) / count);
        width = unit * ceil((high - left) / count / unit);
    end
end
edges = [left + width .* (0:count - 1), max(left + width * count, high)];
end

function y = decade(x)
y = 10 ^ floor(log10(x));
end

function width = ideal_width(x, n, spread, rule)
switch rule
    case {'auto', 'scott'}
        width = 3.5 * std(x(~isnan(x), 1), 0, 1) / n ^ (1 / 3);
    case 'sturges'
        width = spread / ceil(log2(n) + 1);
    case 'sqrt'
        width = spread / ceil(sqrt(n));
    otherwise
        error('histcounts has no BinMethod ''%s''', rule);
end
end
