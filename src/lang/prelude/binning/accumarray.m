function y = accumarray(subscripts, values, extents, combine, fill, is_sparse)
% accumarray(subscripts, values, size, f, fill) applies f, sum by default, to the values that share a row of subscripts.
% Three or more columns of subscripts need a size, unless their number is known when compiling.
if nargin > 5 && is_sparse
    error('sparse matrices are not supported');
end
if nargin < 3 || __known(isempty(extents))
    [index, extents] = linear_indices(subscripts);
else
    [index, extents] = linear_indices(subscripts, double(extents(:).'));
end
if ~isscalar(values) && numel(values) ~= numel(index)
    error('accumarray needs one value, or one for each of the %d subscripts, not %d', numel(index), numel(values));
end
values = __element_at(values(:), (1:numel(index)).');
if nargin < 4 || ~isa(combine, 'function_handle')
    if nargin >= 4 && ~isempty(combine)
        error('accumarray needs a function handle, or [] for sum');
    end
    combine = @sum;
end
n = prod(extents, 2);
y = combined(index, values, n, combine);
if nargin > 4 && ~isempty(fill) && fill(1) ~= 0
    y = __select(__totals(index, ones(size(index)), n) == 0, cast(fill(1), class(y)), y);
end
y = reshape(y, extents);
end

function [index, extents] = linear_indices(subscripts, extents)
if iscell(subscripts)
    columns = subscripts;
elseif __is_constant(size(subscripts, 2))
    columns = columns_of(subscripts, max(size(subscripts, 2), 1));
elseif nargin > 1
    columns = columns_of(subscripts, __constant(numel(extents), 'the length of the size'));
else
    columns = columns_of(subscripts, 2);
end
needed = [0, 1];
for k = 1:numel(columns)
    columns{k} = double(columns{k}(:));
    needed(k) = __reduce('max', [0; columns{k}], 1);
end
if nargin == 1
    extents = __select(~iscell(subscripts) && __is_brackets(subscripts), 0, needed);
end
% One column of subscripts may index a row.
is_linear = numel(columns) == 1 || (~iscell(subscripts) && size(subscripts, 2) == 1);
index = sub2ind(__select(is_linear, [prod(extents, 2), ones(1, numel(extents) - 1)], extents), columns{:});
end

function columns = columns_of(subscripts, count)
if ~ismatrix(subscripts) || size(subscripts, 2) > count
    error('accumarray needs a size with an extent for each of the %d columns of subscripts', size(subscripts, 2));
end
columns = cell(1, count);
for k = 1:count
    columns{k} = __select(k <= size(subscripts, 2), __element_at(subscripts, (1:size(subscripts, 1)).', k), 1);
end
end

function y = combined(index, values, n, combine)
name = func2str(combine);
if __same_text(name, 'sum') && ~isinteger(values)
    y = __totals(index, +values, n);
elseif __matches_case(name, {'numel', 'length'})
    y = __totals(index, ones(size(index)), n);
elseif __same_text(name, 'mean')
    y = __totals(index, __as_float(values), n) ./ max(__totals(index, ones(size(index)), n), 1);
elseif __matches_case(name, {'max', 'min'}) && ~__is_complex(values)
    y = cast(extremes(index, values, n, combine), class(values));
else
    y = group_by_group(index, values, n, combine);
end
end

function y = extremes(index, values, n, combine)
% A group starts from any of its values, or from NaN, which min and max pass over. Only floats run in parallel.
if isa(values, 'int64') || isa(values, 'uint64')
    start = values;
else
    values = __as_float(values);
    start = NaN(class(values));
end
y = zeros(n, 1, class(values));
y(index, 1) = start;
for k = 1:numel(index)
    y(index(k), 1) = combine(y(index(k), 1), values(k));
end
end

function y = group_by_group(index, values, n, combine)
[index, order] = sort(index, 1);
values = values(order, 1);
firsts = [find(__differs_from_previous(index)); numel(index) + 1];
y = zeros(n, 1, __class_of_result(combine, values));
for k = 1:numel(firsts) - 1
    result = combine(values(firsts(k):firsts(k + 1) - 1, 1));
    if ~isscalar(result)
        error('the function of accumarray must give one number');
    end
    y(index(firsts(k)), 1) = result(1);
end
end
