function y = __fourier(x, first, last, is_inverse, is_symmetric)
% The transform along dimensions first to last, which are constants. Symmetric input gives a real inverse.
x = __as_float(x);
lengths = size(x, first:last);
if __known(all(lengths == 1, 2))
    y = x;
    if is_symmetric
        y = real(x);
    end
    return
end
extents = size(x, 1:max(last, __rank(x)));
layout = {last - first + 1, prod(extents(1:first - 1), 2), lengths, prod(extents(last + 1:end), 2), ...
          extents(1:first - 1)};
takes_complex = is_inverse || __is_complex(x);
parts = {real(x), zeros(class(x))};
if takes_complex
    parts{2} = imag(x);
end
if is_symmetric
    y = __routine('fourier', parts, parts(1), true, true, false, layout{:});
else
    [re, im] = __routine('fourier', parts, parts([1 1]), is_inverse, takes_complex, true, layout{:});
    y = __from_parts(re, im);
end
if is_inverse
    y = y ./ prod(lengths, 2);
end
end
