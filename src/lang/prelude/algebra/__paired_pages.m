function [of_a, of_b] = __paired_pages(a, b)
% The numbers of the pages that meet, with expansion over the pages.
of_a = page_numbers(a) + 0 .* page_numbers(b);
of_b = page_numbers(b) + 0 .* page_numbers(a);
end

function numbers = page_numbers(x)
extents = size(x, 3:max(__rank(x), 3));
numbers = reshape(1:prod(extents, 2), [1, 1, extents]);
end
