function y = __each_page(f, rows, columns, a, b)
% f(A, B), a matrix of this size, for each pair of pages, with expansion over the pages.
[left, right] = __paired_pages(a, b);
y = zeros(rows, columns, numel(left), 'like', zeros('like', a) + zeros('like', b));
for page = 1:numel(left)
    y(:, :, page) = f(a(:, :, left(page)), b(:, :, right(page)));
end
y = reshape(y, [rows, columns, size(left, 3:max(__rank(left), 3))]);
end
